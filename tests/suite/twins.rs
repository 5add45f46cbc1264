//! Jobs on either side of a boundary, from the tables in `tests/fixtures/twins/`.

use crate::rig::twins::assert_twins;

#[test]
fn the_claims_about_fixes_hold() {
    assert_twins("fixes");
}

#[test]
fn the_claims_about_kinds_hold() {
    assert_twins("kinds");
}
