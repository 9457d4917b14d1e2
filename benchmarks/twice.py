"""The `evalsite` command, except that every task that it sends is sent twice."""

from typing import Any

from kombu import Producer

from evalsite import cli


def send_tasks_twice() -> None:
    publish = Producer.publish

    def publish_twice(*arguments: Any, **options: Any) -> Any:
        publish(*arguments, **options)
        return publish(*arguments, **options)

    Producer.publish = publish_twice  # type: ignore[method-assign]


def main() -> None:
    send_tasks_twice()
    cli.main()
