"""Builds the Flask application: its routes, its hooks and its error handler."""

from functools import partial

import flask

from service.api import tuned_flask
from service.api.authentication import Authentication
from service.api.default_headers import DefaultHeaders
from service.api.dispatch import Dispatcher
from service.api.error_handler import handle_error
from service.api.hooks import cors, docs, metrics, rate_limit, streams, web_pages
from service.api.live.capacity import stream_capacity
from service.api.live.feed import Feed
from service.api.openapi import document
from service.api.overload import LoadShedder
from service.api.rate_limits import RateLimits
from service.api.route import Call, RestOfPath
from service.api.routes import ROUTES
from service.api.routes.metrics import metrics_response
from service.api.scheduling import Scheduler
from service.api.traffic import Traffic
from service.house import House
from service.process.heartbeat import ProcessStatus


def create_app(house: House) -> flask.Flask:
    config = house.config
    limits = RateLimits(config.rate_limits)
    authentication = Authentication(house.credentials, house.keyring, limits)
    scheduler = Scheduler(config.in_flight)
    load_shedder = LoadShedder(house.handler, config.overload)
    dispatcher = Dispatcher(partial(Call, house), authentication, limits, scheduler, load_shedder)
    capacity = stream_capacity(config.server)
    feed = Feed(house.log, house.handler, house.credentials, config.streams, capacity)
    heartbeat = house.heartbeat(
        lambda: ProcessStatus(streams=feed.open_streams),
        # So that a process which has had no request knows the staff keys when Redis goes down.
        house.credentials.recheck,
    )

    app = tuned_flask.Flask(__name__)
    app.extensions.update(
        description=document.as_json,
        dispatcher=dispatcher,
        feed=feed,
        heartbeat=heartbeat,
        load_shedder=load_shedder,
        rate_limits=limits,
    )
    app.wsgi_app = DefaultHeaders(app.wsgi_app)  # type: ignore[method-assign]
    app.register_error_handler(Exception, handle_error)

    app.url_map.merge_slashes = False  # or Flask would respond with a redirect
    app.url_map.converters["rest"] = RestOfPath
    for route in ROUTES:
        view = partial(dispatcher.dispatch, route)
        app.add_url_rule(route.flask_rule, route.name, view, methods=[route.method])
    docs.install(app)
    web_pages.install(app, config.embedding.origins(), config.site)

    # Flask runs `before_request` hooks in this order, and `after_request` hooks in reverse.
    app.after_request(Traffic(house.process_metrics, config.logs).record)
    cors.install(app, config.cors)
    respond = partial(metrics_response, house)
    metrics.install(app, config.metrics.metrics_token, house.credentials, house.disks, respond)
    rate_limit.install(app, limits, ROUTES)
    streams.install(app)
    return app
