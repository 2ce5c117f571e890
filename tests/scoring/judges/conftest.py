import json

import pytest

from evcore.backends.chat import Reply


class Model:
    """Gives its replies in order and repeats the last. A reply may be a function of the prompt, or an error."""

    def __init__(self, *replies):
        self.replies = replies
        self.requests = []

    @property
    def prompts(self):
        return [request.messages[0]["content"] for request in self.requests]

    async def __call__(self, request):
        reply = self.replies[min(len(self.requests), len(self.replies) - 1)]
        self.requests.append(request)
        if isinstance(reply, Exception):
            raise reply
        reply = reply(self.prompts[-1]) if callable(reply) else reply
        return reply if isinstance(reply, Reply) else Reply(reply if isinstance(reply, str) else json.dumps(reply))


@pytest.fixture
def model():
    return Model
