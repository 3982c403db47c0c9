mod activation;
mod discovery;
mod parts;
mod prompt;
mod research;
mod rules;

use testkit::Scene;

pub const SUITE: &[&[crate::list::Test]] = &[
    discovery::TESTS,
    activation::TESTS,
    prompt::TESTS,
    rules::TESTS,
    research::TESTS,
    parts::TESTS,
];

/// Writes a skill into the workspace. `more` is further front matter.
fn skill(scene: &Scene, name: &str, more: &str, body: &str) {
    let text = format!("---\nname: {name}\ndescription: About {name}.\n{more}\n---\n{body}\n");
    scene.write(&format!(".agents/skills/{name}/SKILL.md"), text);
}
