"""A stand-in for an OpenAI-compatible server. As a program, it prints its URL and serves."""

import asyncio
import inspect
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from aiohttp import web


def choice(content, finish_reason="stop", **message):
    return {"message": {"content": content, **message}, "finish_reason": finish_reason}


def varied(body):
    return [choice(f"Try {body['seed'] + n}.\n#### {n + 1}") for n in range(body["n"])]


class ChatServer:
    """`answer` takes a request's body, and gives its choices, or a status and a text."""

    def __init__(self, answer=varied, *, records=True):
        self.answer, self.records = answer, records
        self.requests, self.keys, self.endpoint = [], set(), ""

    async def _reply(self, request):
        body = await request.json()
        if self.records:
            self.requests.append(body)
            self.keys.add(request.headers.get("Authorization"))
        if inspect.isawaitable(answer := self.answer(body)):
            answer = await answer
        if isinstance(answer, tuple):
            return web.Response(status=answer[0], text=answer[1])
        return web.json_response({"choices": answer})

    @contextmanager
    def running(self) -> Iterator["ChatServer"]:
        app, loop = web.Application(client_max_size=1 << 26), asyncio.new_event_loop()
        app.router.add_post("/v1/chat/completions", self._reply)
        runner = web.AppRunner(app, access_log=None, handler_cancellation=True)
        loop.run_until_complete(runner.setup())
        loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0).start())
        self.endpoint = f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
        (thread := threading.Thread(target=loop.run_forever, daemon=True)).start()
        try:
            yield self
        finally:
            asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.close()


if __name__ == "__main__":
    working = "She sells 16 - 3 - 4 = 9 eggs a day, and each of them brings in $2.\n" * 15

    def worked(body):
        return [choice(working + each["message"]["content"]) for each in varied(body)]

    with ChatServer(worked, records=False).running() as server:
        print(server.endpoint, flush=True)
        threading.Event().wait()
