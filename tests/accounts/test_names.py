import pytest

from accounts.models import User
from accounts.names import is_reserved
from tests.accounts.steps import sign_in, sign_up, who_is
from tests.support.cast import make_user
from tests.support.web import words

pytestmark = [pytest.mark.django_db, pytest.mark.any_database]


def test_names_that_pass_for_the_site_its_staff_or_an_upstream_are_reserved():
    make_user("olivia", "moderator")
    names = """
        KernelIndex kernel-index Kerne1lndex kemelindex KernalIndex kernellindex the.KernelIndex.team K3rn3l_1nd3x
        admin Adm1n admin2 a.d.m.i.n site-admin TheAdmin M0derator moderator7 staff ada_official deleted-account
        Liger-Kernel liger KernelBench flash_infer NVIDIA PyTorch-bot 0livia o.livia
    """
    assert [name for name in names.split() if not is_reserved(name)] == []


def test_names_that_only_resemble_them_are_free():
    names = "ada Padmini Stafford kernel index kernel-hacker flash modesty mood bench tiger rooter x 2077 olivia"
    assert [name for name in names.split() if is_reserved(name)] == []


def test_a_reserved_name_is_refused_at_sign_up_and_an_account_that_has_one_signs_in(client):
    assert "could pass for the site" in words(sign_up(client, "KernelIndex"))
    assert not User.objects.exists()
    make_user("admin", "user")
    sign_in(client, "admin")
    assert who_is(client) == "admin"
