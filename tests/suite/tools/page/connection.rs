//! The page says when what it shows is not so.

use std::net::TcpListener;

use super::*;

#[test]
fn a_broken_edit_is_shown_with_its_file_line_and_cause_until_it_is_mended() {
    let (mut bench, browser) = open("");
    assert!(!bench.edit(&format!("{HUM}bus = [{{ name = 'ui', gian_db = -3 }}]")));
    browser.wait_until("#notices", r"/scene\.toml:3.*gian_db/.test(it.textContent)");
    assert!(bench.edit(HUM));
    browser.wait_until("#notices", "it.textContent === ''");
}

#[test]
fn a_program_that_quits_freezes_or_starts_again_is_noticed() {
    let (Bench { engine, inspector, .. }, browser) = open("");
    let old_url = inspector.url();
    let address = old_url.split('/').nth(2).unwrap();
    drop(inspector);
    browser.wait_for_text("#notices", "has quit");
    assert_eq!(browser.read("main", "getComputedStyle(it).filter"), "grayscale(1)");
    assert_eq!(browser.text("#summary"), "Not connected");

    // The system still accepts connections for a frozen program.
    let frozen = TcpListener::bind(address).unwrap();
    browser.wait_for_text("#notices", "may be frozen");

    let port = frozen.local_addr().unwrap().port();
    drop(frozen);
    let inspector = Inspector::start(&engine, port).unwrap();
    browser.wait_for_text("#notices", "started again, with a new address");
    browser.go_to(&inspector.url());
    browser.wait_for_text("#summary", "no sound card");
    assert_eq!(browser.text("#notices"), "");
}
