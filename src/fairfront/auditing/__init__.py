"""Measuring any detector from a column of its scores or flags."""

from fairfront.auditing.audit import AuditOptions, audit_table
from fairfront.auditing.result import Audit

__all__ = ["Audit", "AuditOptions", "audit_table"]
