"""Queues whatever the log says is unfinished and no living worker has."""

import threading

from rq import Queue

from service.discovery import modules_in
from service.house import House
from workers import tasks
from workers.job_leases import is_leased
from workers.loop import keep_going
from workers.queue import offer, open_queue

LOOK_AGAIN_S = 0.25


def step(house: House, queue: Queue) -> float:
    for module in modules_in(tasks):
        task = module.__name__.rpartition(".")[2]
        for id in module.unfinished(house):
            if not is_leased(house, task, id):
                offer(queue, task, id)
    return LOOK_AGAIN_S


def run(house: House, stop: threading.Event) -> None:
    queue = open_queue(house)
    keep_going("enqueue", lambda: step(house, queue), stop)
