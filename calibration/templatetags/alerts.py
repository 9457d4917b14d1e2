"""Showing an alert, and where it leads."""

from django import template

from calibration.alerts.findings import read_finding
from calibration.results.defences import choose_defence, find_items_url, suggest_study

register = template.Library()
register.filter("finding", read_finding)
register.simple_tag(find_items_url)
register.simple_tag(choose_defence)
register.simple_tag(suggest_study)
