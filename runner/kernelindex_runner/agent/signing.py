"""Signed results. The payload travels as text, so that a checker needs no canonical form of JSON."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from kernelindex_runner.errors import RunnerError

# Imported where it is used, so that `measure` and `doctor` run from a checkout with only PyTorch.
if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

SIGNED_FORMAT = "kernelindex.dev/signed-result/v1"
ENROLMENT_FORMAT = "kernelindex.dev/enrolment/v1"


def private_key(secret_hex: str) -> Ed25519PrivateKey:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    return Ed25519PrivateKey.from_private_bytes(bytes.fromhex(secret_hex))


def public_key_of(key: Ed25519PrivateKey) -> str:
    return key.public_key().public_bytes_raw().hex()


def signature_of(key: Ed25519PrivateKey, purpose: str, text: str) -> str:
    # The purpose comes first, so that nothing signed for one can pass for another.
    return key.sign(f"{purpose}\n{text}".encode()).hex()


def sign_result(key: Ed25519PrivateKey, job: dict[str, Any], result: dict[str, Any]) -> dict[str, str]:
    payload = json.dumps({"job": job, "result": without_source_text(result)}, separators=(",", ":"))
    return {
        "format": SIGNED_FORMAT,
        "payload": payload,
        "publicKey": public_key_of(key),
        "signature": signature_of(key, SIGNED_FORMAT, payload),
    }


def open_signed(signed: Any) -> dict[str, Any]:
    """The job and the result, if the signature is valid."""
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    if not isinstance(signed, dict) or signed.get("format") != SIGNED_FORMAT:
        raise RunnerError(f"this is no signed result: its format should be {SIGNED_FORMAT}")
    try:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(signed["publicKey"]))
        key.verify(bytes.fromhex(signed["signature"]), f"{SIGNED_FORMAT}\n{signed['payload']}".encode())
        return dict(json.loads(signed["payload"]))
    except InvalidSignature:
        raise RunnerError("the signature does not hold: the result was altered, or another key signed it") from None
    except (KeyError, TypeError, ValueError):
        raise RunnerError("its payload, publicKey or signature is missing or damaged") from None


def without_source_text(result: dict[str, Any]) -> dict[str, Any]:
    """The digests stand for the files. A signed copy of a text could never be withheld."""

    def named(file: dict[str, str] | None) -> dict[str, str] | None:
        return file and {"fileName": file["fileName"], "digest": file["digest"]}

    implementation = result["implementation"] | {"candidate": named(result["implementation"]["candidate"])}
    return result | {"problem": named(result["problem"]), "implementation": implementation}
