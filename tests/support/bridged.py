"""Sending requests through the server's own interface to the app, with no process or socket."""

import asyncio

import httpx

from dpsurvey.server.bridge import Bridge


def through_the_server(app, *requests):
    """Send these all at once. Each is the arguments of httpx's `request`."""

    async def send():
        transport = httpx.ASGITransport(Bridge(app, app.extensions["store"]))
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost:80") as client:
            return await asyncio.gather(*(client.request(**own) for own in requests))

    return asyncio.run(send())
