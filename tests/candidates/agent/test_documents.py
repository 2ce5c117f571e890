import pytest

from evcore.candidates.agent.documents import Documents
from evcore.errors import InputError


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("How long does the refund take?", [("shop/terms.md", "Refunds take 30 days.")]),
        ("shipping", [("shop/terms.md", "The parcel goes by rail.")]),
        ("电池", [("notes.txt", "电池可以用一天。")]),
        ("zebra", []),
        ("", []),
    ],
)
def test_lookup(tmp_path, query, found):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/terms.md").write_text("Refunds take\n30 days.\n\n# Shipping\nThe parcel goes by rail.")
    (tmp_path / "notes.txt").write_text("The shop is the red one.\n\n电池可以用一天。", encoding="utf-8")
    assert [(passage.source, passage.text) for passage in Documents.load(tmp_path).lookup(query)] == found


def test_a_folder_without_text_is_refused(tmp_path):
    with pytest.raises(InputError, match="nothing to search"):
        Documents.load(tmp_path)
