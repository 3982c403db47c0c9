//! Files. The server keeps each under an address such as `mxc://example.org/abc`, and a message only
//! names that address.

use super::api::{Api, call, lacking, why};
use crate::file::{is_drawn, media_type};
use crate::platform::Failure;
use crate::{Attachment, http, multipart};
use reqwest::Method;
use serde_json::{Value, json};

/// The event's file or picture, if it has one.
pub fn file_in(event: &Value) -> Option<Attachment> {
    let content = &event["content"];
    if content["msgtype"] != "m.file" && content["msgtype"] != "m.image" {
        return None;
    }
    let name = content["filename"].as_str().or(content["body"].as_str());
    Some(Attachment::on_platform(
        content["url"].as_str()?,
        name,
        content["info"]["size"].as_u64(),
    ))
}

/// A file's `body` is only its name, unless the name is given apart and differs.
pub fn has_caption(content: &Value) -> bool {
    content["filename"].is_string() && content["filename"] != content["body"]
}

impl Api {
    /// Returns the content of a message that shows the file.
    pub async fn upload(&self, name: &str, bytes: &[u8]) -> Result<Value, Failure> {
        let request = self.request(Method::POST, ["media", "v3"], &["upload"]);
        let request = request
            .query(&[("filename", name)])
            .header("content-type", media_type(name));
        let answer = call(request.body(bytes.to_vec()).timeout(multipart::PATIENCE)).await?;
        let address = answer["content_uri"]
            .as_str()
            .ok_or_else(|| lacking("content_uri"))?;
        Ok(json!({
            "msgtype": if is_drawn(name) { "m.image" } else { "m.file" },
            "body": name,
            "filename": name,
            "url": address,
            "info": {"mimetype": media_type(name), "size": bytes.len()},
        }))
    }

    /// The sender has chosen `address`, so it is never fetched. Our own server is asked for the file.
    pub async fn download(&self, address: &str) -> Result<Vec<u8>, Failure> {
        let is_a_name = |part: &str| part.contains(|c: char| c != '.');
        let parts = address
            .strip_prefix("mxc://")
            .and_then(|rest| rest.split_once('/'));
        let Some((server, id)) = parts.filter(|(server, id)| is_a_name(server) && is_a_name(id))
        else {
            return Err(Failure::Refused(
                "its address is not one of Matrix's".into(),
            ));
        };
        let request = self.request(
            Method::GET,
            ["client", "v1"],
            &["media", "download", server, id],
        );
        let mut response = request
            .timeout(multipart::PATIENCE)
            .send()
            .await
            .map_err(http::unreachable)?;

        // A large server hands out its files from another host, which must not get our token.
        let location = response
            .headers()
            .get("location")
            .and_then(|value| value.to_str().ok());
        let elsewhere = location.and_then(|location| response.url().join(location).ok());
        if let Some(url) = elsewhere.filter(|_| response.status().is_redirection()) {
            let request = http::client_for(&url)?
                .get(url)
                .timeout(multipart::PATIENCE);
            response = request.send().await.map_err(http::unreachable)?;
        }
        http::read_file(response, why).await
    }
}
