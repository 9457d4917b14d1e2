"""What templates/series/stream.html shows."""

from django import template

from judging.runs.cost_forecast import write_cost
from judging.streams.forms import StreamForm
from judging.streams.stream_settings import read_stream

register = template.Library()
register.simple_tag(read_stream)
register.simple_tag(lambda series: StreamForm(None, series), name="stream_form")
register.filter("cost", write_cost)
