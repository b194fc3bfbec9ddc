"""TT-Lang's name for the error that a rejected program raises."""

from tilewright import Error

TTLangCompileError = Error
