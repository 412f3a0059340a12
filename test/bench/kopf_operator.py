"""An operator that does no work, written with kopf, which keeps what it last handled in an annotation."""

import os

import kopf


async def handle(**_):
    pass


for index in range(int(os.environ["HANDLERS"])):
    for on in (kopf.on.create, kopf.on.update):
        on("demo.example.com", "v1", "buckets", id=f"handler-{index}")(handle)
