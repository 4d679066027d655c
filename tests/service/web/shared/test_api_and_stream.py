"""api.js and stream.js in a browser, on a network that the test can break."""

import threading

import pytest
from werkzeug.serving import make_server
from werkzeug.wrappers import Response
from werkzeug.wsgi import ClosingIterator

from service.demo.app import add_demo_routes
from service.demo.tables import open_demo_tables
from tests.browser import browser, expect, pages
from tests.service.api.test_overload import overload_the_api

__all__ = ["browser", "pages"]

LOAD = """async (token) => {
  const { Api } = await import("/assets/shared/api.js");
  window.follow = (await import("/assets/shared/stream.js")).follow;
  window.heard = [];
  window.api = new Api(token);
}"""


class Network:
    """Serves the casino. It can answer 503, and make the streams that are open go silent."""

    def __init__(self, app):
        self._app, self.is_down, self.posts, self.silenced = app, False, 0, threading.Event()

    def __call__(self, environ, start_response):
        self.posts += environ["REQUEST_METHOD"] == "POST"
        if environ["PATH_INFO"] == "/blank":
            return Response("", mimetype="text/html")(environ, start_response)
        if self.is_down:
            return Response("Bad day", 503)(environ, start_response)
        body, silenced = self._app(environ, start_response), self.silenced
        return ClosingIterator((chunk for chunk in body if not silenced.is_set()), body.close)

    def silence(self):
        silenced, self.silenced = self.silenced, threading.Event()
        silenced.set()


@pytest.fixture
def network(casino):
    network = Network(casino.app)
    server = make_server("127.0.0.1", 0, network, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    network.url = f"http://127.0.0.1:{server.port}"
    yield network
    server.shutdown()
    server.server_close()
    casino.clock.now += 10**10  # a player's streams end with their session


def opened(pages, network, client):
    page = pages(f"{network.url}/blank")
    page.evaluate(LOAD, client.token)
    return page


def test_cancelling_stops_the_retries_and_says_that_the_outcome_is_unknown(casino, network, pages):
    page = opened(pages, network, casino.operator)
    network.is_down = True
    outcome = page.evaluate("""async () => {
      const cancel = new AbortController();
      const options = { signal: cancel.signal, onRetry: () => cancel.abort() };
      const { code, outcomeUnknown } = await api.post("/v1/closes", {}, options).catch((e) => e);
      return [code, outcomeUnknown];
    }""")
    assert (outcome, network.posts) == (["cancelled", True], 1)


def test_a_request_made_offline_says_so_and_gets_its_answer_later(casino, network, pages):
    casino.table()
    page = opened(pages, network, casino.player("ann", funds=40))
    page.context.set_offline(True)
    page.evaluate("""() => {
      const onRetry = (problem) => heard.push(problem.code);
      const buying = api.post("/v1/tables/main/buy-ins", { amount: 50 }, { onRetry });
      window.refused = buying.catch((e) => e);
    }""")
    page.wait_for_function("() => heard.includes('offline')")
    page.context.set_offline(False)
    outcome = page.evaluate("refused.then((e) => [e.available, e.outcomeUnknown])")
    assert outcome == [40, False]


def test_a_newcomer_who_is_turned_away_is_told_so_at_once(casino, network, pages, monkeypatch):
    add_demo_routes(casino.app)
    open_demo_tables(casino.house.handler)
    overload_the_api(casino, monkeypatch)
    page = pages(f"{network.url}/play")
    page.get_by_role("button", name="Play Red Dog").click()
    expect(page.get_by_text("The casino is very busy.")).to_be_visible()
    assert network.posts == 2  # the visitor, and one buy-in


def test_a_stream_that_goes_silent_is_noticed_and_loses_no_update(casino, network, pages):
    casino.table()
    ann = casino.seated("ann")
    page = opened(pages, network, ann)
    page.evaluate("""() => {
      window.stacks = new Set();
      const onUpdate = (update) => stacks.add(update.table.you.stack);
      follow(api, "main", { onUpdate, onStatus: (status) => heard.push(status), decisionMs: 1000 });
    }""")
    page.wait_for_function("() => stacks.has(1000)")
    network.silence()
    ann.buy_in(1)
    ann.buy_in(1)
    page.wait_for_function("() => stacks.has(1002)")
    assert page.evaluate("[[...stacks], heard.slice(-2)]") == [
        [1000, 1001, 1002],
        ["reconnecting", "live"],
    ]


def test_an_answer_times_out_on_silence_and_not_on_its_length(network, pages):
    page = pages(f"{network.url}/blank")
    page.clock.install()
    page.evaluate(
        """async () => {
          const { Api } = await import("/assets/shared/api.js");
          window.fetch = async (url, { signal }) => new Response(new ReadableStream({
            start(body) {
              signal.onabort = () => body.error(signal.reason);
              const send = () => body.enqueue(new Uint8Array(1));
              for (const ms of [6000, 12_000, 18_000]) setTimeout(send, ms);
              if (url === "/slow") setTimeout(() => body.close(), 19_000);
            },
          }));
          const get = (url) => new Api().file(url, { retryForMs: 0 })
            .then((file) => file.size, (problem) => problem.code);
          window.outcomes = Promise.all([get("/slow"), get("/stalled")]);
        }"""
    )
    page.clock.run_for(30_000)
    assert page.evaluate("outcomes") == [3, "unreachable"]
