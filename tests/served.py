"""The test kit's clients, over real HTTP to a running `redfelt up`."""

import requests
from flask import Response

from tests.kit import Casino, Client


class Reply(Response):
    text = property(lambda self: self.get_data(as_text=True))


class Served(Casino):
    def __init__(self, up):
        self.up = up
        self.anyone, self.operator = Client(self), Client(self, up.operator_key)

    def open(self, method, path, headers, query_string=None, **options):
        with requests.Session() as http:
            http.trust_env = False
            reply = http.request(
                method, self.up.url + path, query_string, headers=headers, timeout=60, **options
            )
        return Reply(reply.content, reply.status_code, dict(reply.headers))
