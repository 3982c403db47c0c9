//! Notices an answer that says something was changed. It goes by wording, in English and Chinese,
//! so it is only ever a reason to ask again.

use super::Reply;
use regex::Regex;

const SEARCHED_BYTES: usize = 2000;
const DONE: &str = "written|created|saved|updated|changed|edited|modified|set|added|appended|\
                    removed|deleted|replaced|renamed|corrected|fixed|noted";

impl Reply {
    /// Whether this is an answer such as "I have updated the file" or "I'll remember that".
    pub fn claims_a_change(&self) -> bool {
        let claims = [
            format!(r"(?i-u:\b(I|I've|I have|has been|have been) (now |successfully )?({DONE}|wrote)\b)"),
            r"(?i-u:\bI('ll| will) (remember|keep (that|this|it) in mind))".to_owned(),
            "已经?[^，。]{0,30}(写入|创建|保存|更新|修改|添加|删除|替换|改为|改成|记下|记住)|记住了|我会记住".to_owned(),
        ];
        let text = &self.message.content;
        let text = text[..text.floor_char_boundary(SEARCHED_BYTES)].replace('’', "'");
        self.is_answer() && Regex::new(&claims.join("|")).is_ok_and(|claim| claim.is_match(&text))
    }
}
