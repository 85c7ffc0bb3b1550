import pytest

from audit.proof.notes import BadNote, PublicKey, Signer, open_note, sign
from audit.proof.statements import Handover, Head, manifest_statement

SIGNER, OTHER = Signer.generate("trail"), Signer.generate("trail")
HEAD = Head("trail", 12, bytes(range(32)))


def test_the_example_of_the_signed_note_specification_verifies():
    key = PublicKey.parse("example.com/foo+530d903a+AekyeRrm56hApGFkyQR4ZCbV54Id2LKaANYcrnKv3U2k")
    note = (
        "This is an example message.\n\n\N{EM DASH} example.com/foo "
        "Uw2QOkn8srV1yJGh2VYRlL1Tnagv1YEq6TfXppzi2ONncAlTgK7Ztg1ERYNZXsYjOBH3mFXmRKuwHjG1Yu72IneyaQM=\n"
    )
    assert open_note(note, [key]) == ("This is an example message.\n", [key])


def test_a_checkpoint_opens_with_its_key_and_no_other():
    assert Head.open(HEAD.sign(SIGNER), [OTHER.public, PublicKey.parse(str(SIGNER.public))]) == HEAD
    with pytest.raises(BadNote, match="not a trusted key"):
        Head.open(HEAD.sign(SIGNER), [OTHER.public])


def test_no_character_of_a_checkpoint_can_change():
    note = HEAD.sign(SIGNER)
    for index, char in enumerate(note):
        with pytest.raises(BadNote):
            Head.open(note[:index] + chr(ord(char) + 1) + note[index + 1 :], [SIGNER.public])


def test_another_signed_statement_does_not_pass_for_a_checkpoint():
    with pytest.raises(BadNote, match="not a checkpoint"):
        Head.open(sign(manifest_statement(b"{}"), SIGNER), [SIGNER.public])


@pytest.mark.parametrize("alone", [SIGNER, OTHER], ids=["old", "new"])
def test_a_handover_needs_both_signatures(alone):
    note = Handover.sign(SIGNER, OTHER)
    assert Handover.open(note) == Handover(SIGNER.public, OTHER.public)
    with pytest.raises(BadNote, match="both"):
        Handover.open(sign(open_note(note, [SIGNER.public])[0], alone))
