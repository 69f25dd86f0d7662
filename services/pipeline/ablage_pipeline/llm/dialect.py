"""The options of a chat request, which servers and models take or refuse each in their own way."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

from ablage_pipeline.llm import prompt

FORMATS = (
    {"type": "json_schema", "json_schema": {"name": "description", "strict": True, "schema": prompt.SCHEMA}},
    {"type": "json_object"},
    None,
)
# Ollama knows only the first, and OpenAI's reasoning models only the second.
LIMIT_NAMES = ("max_tokens", "max_completion_tokens", None)
# The same request at temperature 0 would get the same bad answer.
RETRY_TEMPERATURE = 0.4
MAX_ANSWER_TOKENS = 2048


@dataclass(frozen=True)
class Dialect:
    # Places in FORMATS and LIMIT_NAMES.
    format: int = 0
    limit: int = 0
    temperature: bool = True
    system_role: bool = True
    # The model has used up an answer on reasoning, so it gets more room and is asked not to.
    reasons: bool = False
    reasoning_effort: bool = True

    def answer_tokens(self, context: int) -> int:
        return min(context // 4, MAX_ANSWER_TOKENS) * (2 if self.reasons else 1)

    def body(self, model: str, request: str, context: int, attempt: int) -> dict[str, Any]:
        messages = [{"role": "system", "content": prompt.INSTRUCTIONS}, {"role": "user", "content": request}]
        if not self.system_role:
            messages = [{"role": "user", "content": f"{prompt.INSTRUCTIONS}\n\n{request}"}]
        body: dict[str, Any] = {"model": model, "messages": messages}
        if response_format := FORMATS[self.format]:
            body["response_format"] = response_format
        if name := LIMIT_NAMES[self.limit]:
            body[name] = self.answer_tokens(context)
        if self.temperature:
            body["temperature"] = 0 if attempt == 1 else RETRY_TEMPERATURE
        if self.reasons and self.reasoning_effort:
            body["reasoning_effort"] = "none"
        return body

    def without(self, complaint: str) -> Self | None:
        """Without the option that a server's complaint names, if it names one that was sent."""
        if (name := LIMIT_NAMES[self.limit]) and name in complaint:
            return replace(self, limit=self.limit + 1)
        if self.temperature and "temperature" in complaint:
            return replace(self, temperature=False)
        if self.reasons and self.reasoning_effort and re.search("reasoning|think", complaint):
            return replace(self, reasoning_effort=False)
        if self.system_role and re.search(
            r"system\W{1,3}(role|message|prompt)|role.{0,40}system|developer instr", complaint
        ):
            return replace(self, system_role=False)
        return (
            self.plainer()
            if re.search("response.format|json.(schema|object|mode)|grammar|structured", complaint)
            else None
        )

    def plainer(self, steps: int = 1) -> Self | None:
        """With less demanded of the answer's form, which is checked afterwards in any case."""
        last = len(FORMATS) - 1
        return replace(self, format=min(self.format + steps, last)) if self.format < last else None
