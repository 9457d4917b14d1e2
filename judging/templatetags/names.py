"""The names that pages give to strategies and providers."""

from django import template

from judging.judges.providers.api_formats import PROVIDER_NAMES
from judging.runs.strategies import STRATEGIES
from judging.stored_messages import translate_stored

register = template.Library()
register.filter("strategy_name", lambda strategy: STRATEGIES[strategy].label)
register.filter("provider_name", lambda provider: PROVIDER_NAMES[provider])


register.filter(translate_stored)
