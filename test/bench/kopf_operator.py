"""An operator that does no work, written with kopf, which keeps what it last handled in an annotation."""

import kopf


@kopf.on.create("demo.example.com", "v1", "buckets")
@kopf.on.update("demo.example.com", "v1", "buckets")
async def handle(**_):
    pass
