//! The DuckDuckGo pages here are written from descriptions of its markup, not captured from it.

use crate::guard::is_public;
use crate::search::duckduckgo;
use proptest::prelude::*;
use testkit::{Response, Server};

#[test]
fn only_public_addresses_are_public() {
    let private = "0.0.0.0 127.8.9.1 10.0.0.1 172.31.0.1 192.168.1.1 169.254.169.254 100.100.100.200 224.0.0.1 \
                   255.255.255.255 :: ::1 fe80::1 fd00::1 ff02::1 ::ffff:10.0.0.1 ::127.0.0.1 64:ff9b::a00:1 2002:7f00:1::";
    for address in private.split_whitespace() {
        assert!(!is_public(address.parse().unwrap()), "{address}");
    }
    for address in [
        "8.8.8.8",
        "172.32.0.1",
        "100.128.0.1",
        "2606:4700::1",
        "::ffff:8.8.8.8",
    ] {
        assert!(is_public(address.parse().unwrap()), "{address}");
    }
}

async fn search(status: u16, page: &'static str) -> anyhow::Result<Vec<String>> {
    let server = Server::start(move |request| {
        assert_eq!(request.body, b"q=w+a%26b&b=");
        Response::new(status, "text/html", page)
    });
    let hits = duckduckgo(&server.url("/html/").parse()?, "!w a&b").await?;
    Ok(hits
        .into_iter()
        .map(|hit| format!("{}|{}|{}", hit.title, hit.url, hit.snippet))
        .collect())
}

#[tokio::test]
async fn reads_results_and_skips_advertisements() {
    let page = r#"<div id="links">
      <div class="web-result result--ad"><h2><a class="result__a" href="https://ad.test/">Ad</a></h2></div>
      <div class="web-result"><h2><a class="result__a" href="https://duckduckgo.com/y.js?x=1">Ad</a></h2></div>
      <div class="web-result"><h2><a class="result__a"
        href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fa.test%2Fa%2520b&amp;rut=1"><b>Tea</b> &amp; pots</a></h2>
        <a class="result__snippet">On anomaly-modal <b>茶</b></a></div>
      <div class="web-result"><h2><a class="result__a" href="https://b.test/">Direct</a></h2></div></div>"#;
    let expected = [
        "Tea & pots|https://a.test/a%20b|On anomaly-modal 茶",
        "Direct|https://b.test/|",
    ];
    assert_eq!(search(200, page).await.unwrap(), expected);
}

#[tokio::test]
async fn a_block_is_never_no_results() {
    let blocks = [
        (202, r#"<div class="anomaly-modal__box">"#),
        (200, r#"<form id="challenge-form">"#),
        (403, ""),
        (202, ""),
    ];
    for (status, page) in blocks {
        assert!(
            search(status, page)
                .await
                .unwrap_err()
                .to_string()
                .contains("block")
        );
    }
    assert!(
        search(202, r#"<div id="links"></div>"#)
            .await
            .unwrap()
            .is_empty()
    );
}

#[test]
fn a_host_is_named_by_a_url_or_a_common_ending() {
    let named = |text: &str| crate::Web::hosts_in(text).join(" ");
    assert_eq!(
        named("see HTTPS://Docs.RS/x?y=https://b.test, (http://[::1]:8/)."),
        "docs.rs [::1]"
    );
    assert_eq!(
        named("看看example.com/a和https://a.test。还有baidu.cn."),
        "example.com a.test baidu.cn"
    );
    assert_eq!(named("https://good.test@evil.test/"), "evil.test");
    assert_eq!(
        named("main.rs setup.py README.md ann@mail.com src/a.io a.com.evil.test"),
        ""
    );
}

proptest::proptest! {
    #![proptest_config(testkit::seeded())]

    #[test]
    fn a_url_names_its_host_in_any_prose(before in "\\PC{0,20}", after in "\\PC{0,20}") {
        let hosts = crate::Web::hosts_in(&format!("{before} https://a.test/b {after}"));
        assert!(hosts.contains(&"a.test".to_owned()));
    }
}

proptest! {
    #![proptest_config(testkit::seeded())]

    #[test]
    fn an_address_is_found_whole_in_any_sentence_or_link(
        path in "(/[a-z0-9_茶]{1,6}(\\([a-z]\\))?){0,3}/[a-z](\\?a=[0-9]&b=c)?",
        (before, after) in prop::sample::select(vec![
            ("See ", "."), ("(", "), or not"), ("[it](", ")"), ("<", ">"), ("看", "。好"), ("\"", "\""),
        ]),
    ) {
        let address = format!("https://a.test{path}");
        let found = crate::addresses_in(&format!("{before}{address}{after}"));
        prop_assert!(found.contains(&crate::normal_address(&address).unwrap()), "{found:?}");
    }

    #[test]
    fn any_text_gives_only_addresses_in_normal_form(
        text in "(https?://|\\]\\(|[()\\\\%#?/@:.]|\\PC){0,30}",
    ) {
        for link in crate::links_beyond_echoes(&text, "https://a.test/b?c") {
            prop_assert_eq!(crate::normal_address(&link), Some(link));
        }
    }
}
