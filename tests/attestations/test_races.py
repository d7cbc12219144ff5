def test_two_decisions_at_once_end_as_one_after_the_other_would(migrated_site):
    printed = migrated_site.python("from tests.attestations.races import run_all; run_all()")
    assert printed == "12", printed
