use super::Addresses;
use crate::grants::Grants;
use crate::permissions::Decision::{AskAPerson, Run};
use crate::permissions::tests::{action, tool};
use crate::permissions::{decide, may_follow};
use crate::tool::{Action, Risk};
use common::{Kind, Part};

fn page(address: &str, text: &str) -> Part {
    Part::new(
        Kind::Page {
            address: address.into(),
        },
        text,
    )
}

fn search(query: &str, text: &str) -> Part {
    Part::new(
        Kind::Search {
            query: query.into(),
        },
        text,
    )
}

fn grants() -> Grants {
    let addresses = Addresses::on_hosts(&["wiki.lan:8080".into()]);
    addresses.note(&[
        Part::new(
            Kind::Typed,
            "Compare https://named.test/a with docs.example.org.",
        ),
        Part::new(Kind::Quoted, "https://piped.test/a"),
        Part::new(Kind::Plain, "https://file.test/a"),
        search(
            "rust site:hit.test",
            "Rust\nhttps://hit.test/book?page=2\nSee https://hit.test/faq.",
        ),
        page(
            "https://hit.test/faq",
            "[Next](a/c) and [Wiki](https://wiki.test/A_\\(b\\))",
        ),
        page(
            "https://named.test/composed?page=2",
            "[Top](#top) https://linked.test/a",
        ),
        // Each of these only repeats what the model wrote.
        page(
            "https://named.test/?q=echo.test%2Fpage",
            "https://echo.test/page",
        ),
        page(
            "https://named.test/?q=https://%2565cho.test/coded",
            "https://%65cho.test/coded",
        ),
        search(
            "find https://echo.test/query",
            "Nothing for https://echo.test/query",
        ),
        search("https://echo.test/base# rust", "[Skip](#main)"),
    ]);
    Grants {
        addresses,
        assumes_yes: true,
        ..Grants::of_owner()
    }
}

#[test]
fn only_an_address_that_the_model_composed_needs_a_person() {
    let table = [
        ("https://named.test/anything?at=all", Run),
        ("https://docs.example.org/anything", Run),
        ("http://wiki.lan:8080/anything", Run),
        ("https://hit.test/book?page=2", Run),
        ("HTTPS://Hit.test:443/book?page=2#is-never-sent", Run),
        ("https://hit.test/faq", Run),
        ("https://hit.test/a/c", Run),
        ("https://linked.test/a", Run),
        ("https://wiki.test/A_(b)", Run),
        ("https://hit.test/book?page=2&q=secret", AskAPerson),
        ("https://hit.test/book", AskAPerson),
        ("https://secret@hit.test/faq", AskAPerson),
        ("https://secret.named.test/a", AskAPerson),
        ("https://named.test@other.test/a", AskAPerson),
        ("https://piped.test/a", AskAPerson),
        ("https://file.test/a", AskAPerson),
        ("https://echo.test/page", AskAPerson),
        ("https://echo.test/coded", AskAPerson),
        ("https://echo.test/base", AskAPerson),
        ("https://echo.test/query", AskAPerson),
    ];
    let grants = grants();
    for (address, expected) in table {
        let action = Action {
            address: Some(address.into()),
            ..action()
        };
        assert_eq!(
            decide(&tool(Risk::Read), &action, &grants),
            expected,
            "{address}"
        );
    }
}

#[test]
fn a_composed_address_cannot_leave_its_site_by_a_redirect() {
    let table = [
        ("https://hit.test/faq", "https://other.test/", true),
        ("https://named.test/a", "https://other.test/", true),
        ("https://named.test/b", "https://www.named.test/b", true),
        ("https://named.test/b", "https://docs.example.org/", true),
        (
            "https://named.test/composed?page=2",
            "https://other.test/",
            false,
        ),
        ("https://echo.test/query", "https://echo.test/query", false),
        (
            "https://named.test/go?to=c2VjcmV0",
            "https://other.test/secret",
            false,
        ),
    ];
    for (first, next, expected) in table {
        assert_eq!(
            may_follow(first, next, &grants()),
            expected,
            "{first} to {next}"
        );
    }
}
