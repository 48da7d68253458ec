"""Regular expressions, for polars, that find text which was damaged before rlprep read it."""

_END = r"(?-u:\b)"
_AFTER_TAB = (
    rf"(?:imes|heta|riangle[a-z]*|herefore|ilde){_END}|(?:ext[a-z]{{0,6}}|frac|binom|ag) ?\{{"
    rf"|frac[0-9]|extstyle|anh?(?: ?[(^\\{{]| [A-Zx-z0-9]{_END})|au[$_^]"
)
_AFTER_RETURN = rf"ight|(?:ho|angle|floor|ceil|brace|vert|Vert){_END}|ho_|m[ {{]"
_AFTER_NEWLINE = rf"(?:abla|otin|subseteq){_END}[^(:.]|eq(?:[0-9\\$]| [^=\s])"

LOST_BACKSLASH = "|".join(
    (
        # Text has no other use for a bell, a backspace, a vertical tab or a form feed in a word.
        r"[\x07\x08\x0b\x0c][A-Za-z]",
        # Tabs and line ends are common, so the rest of a command must follow them.
        rf"\t(?:{_AFTER_TAB})|[^\s] \to[ \\]|\r(?:{_AFTER_RETURN})",
        rf"\n(?:{_AFTER_NEWLINE})|[^\s] \n(?:e|mid) [-0-9\\]",
        r"\$\nu[$_^]",
    )
)
r"""What is left of a LaTeX command, such as `\frac`, whose `\f` was read as an escape."""
LOST_BACKSLASH_CLUE = r"[\x07\x08\x0b\x0c\t\r]|\n(?:abla|otin|subseteq|e|mid|u)"

LOST_BACKSLASH_IN_ANSWER = "|".join(
    (
        LOST_BACKSLASH,
        r"^(?:\tau|\nu|\tan)$",
        # Trimming an answer removes the control character at its start.
        rf"^(?:(?:rac|ext|extbf|ec)\{{|heta{_END})",
        # In a list of answers, which is JSON text, the control character is an escape again.
        r'^(?:\{"target": ?)?\["(?:[^\\]|\\.)*\\(?:frac|boxed|beta|binom|begin|times|theta|text\{)',
    )
)

CHAT_MARKER = "|".join(
    (
        r"<\|(?:im_(?:start|end|sep|user|assistant|system|middle)|(?:start|end)_header_id|eot_id"
        r"|header_(?:start|end)|begin_of_text|user|assistant|system|prompter|start|message|channel"
        r"|(?:start|end)_of_role|end_of_turn|(?:START|END)_OF_TURN_TOKEN|(?:USER|CHATBOT)_TOKEN"
        r"|User|Assistant|System)\|>",
        r"<\x{ff5c}(?:User|Assistant|(?:begin|end)\x{2581}of\x{2581}sentence)\x{ff5c}>",
        r"<(?:start|end)_of_turn>|<\|turn>|<<SYS>>|<seed:bos>|<extra_id_1>(?:User|Assistant)",
        r"\[/?(?:INST|SYSTEM_PROMPT)\]|\[gMASK\]|\[\|(?:system|user|assistant)\|\]",
    )
)
"""The special tokens with which the chat templates of common models mark a turn."""

SPEAKER_CUE = (
    r"(?:\n(?:Assistant|### Response|### Assistant)|\sASSISTANT):"
    r"\s*(?:Let me solve this step by step\.\s*)?(?:<think>\s*)?$"
)
"""The end of a template that is plain text, as those of Alpaca, Vicuna and R1-Zero are."""
