import pytest

from evcore.backends.chat import Request
from evcore.backends.providers import SERVERS


@pytest.mark.parametrize("provider", SERVERS)
def test_a_text_that_is_too_long_is_embedded_in_pieces(use, server, provider):
    reply = use(provider, Request([{"role": "user", "content": "start " * 150 + "ending"}], embed=True), "embed")
    assert sorted(filter(None, reply.embedding)) == [0.5, 75]
    assert len(server.bodies) == 3


def test_ollama_behind_v1_embeds_through_its_own_api_which_cuts_nothing(use, server):
    use("openai", Request([{"role": "user", "content": "start"}], embed=True), "embed")
    assert server.bodies[0]["truncate"] is False
