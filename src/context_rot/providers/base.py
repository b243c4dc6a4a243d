"""What the rest of the product knows of a provider."""

from typing import Protocol

from context_rot.core.chat import Reply, Request


class Provider(Protocol):
    async def send(self, request: Request) -> Reply:
        """Make one attempt, within the model's timeout.

        Raises `TransientError` when another attempt may succeed, and `MeasureError` when no
        request will. A fault of this request alone is a reply whose `stop` is `error`.
        No text that is returned or raised holds a secret.
        """

    async def close(self) -> None: ...
