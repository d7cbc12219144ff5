import pytest

from sources.models import Import, Upstream
from tests.support.reruns import dispatch


@pytest.mark.any_database
def test_the_helper_that_dispatches_reruns_starts_no_import_on_a_site_that_is_online(db, settings, tmp_path):
    settings.OFFLINE = False
    assert Upstream.objects.update(is_on=True, queued_at=None, address=str(tmp_path))
    dispatch()
    assert not Import.objects.exists()
