"""The words around an option's letter that show what is said of it, as pieces of patterns."""

# ruff: noqa: RUF001

from rlprep_verl.notation import vocabulary
from rlprep_verl.notation.vocabulary import COULD_BE, any_of

OPTION = (
    r"(?:(?i:(?:answer |l['’])?(?:option|choice)|letter|opci[oó]n|opzione|opção|alternativa"
    r"|letra|lettera|lettre|buchstabe|pilihan|opsi|chaguo|вариант)|选项|選択肢|الخيار"
    r"|विकल्प|বিকল্প)"
)
# Beside a value these may be a variable, a unit or the end of a word, so they count only here.
_OR_A_LETTER = any_of("vs|versus|o|au", "या |বা ")
OR = f"(?:{vocabulary.OR}|{_OR_A_LETTER})"
AND = any_of("and|as well as|und|y|et|e|dan|na|[aà]ti|и|و", "[和与及と와과]|और|এবং")
BECAUSE = any_of(
    "because|since|(?<!well )as(?! well as)|weil|denn|da|porque|pues|pois|ya que|car"
    "|parce|perché|poiché|karena|kwa sababu|nítorí|потому|так как|لأن",
    "因为|由于|解析|なぜなら|왜냐하면|क्योंकि|কারণ",
)
THEREFORE = any_of(
    "so|thus|hence|therefore|also|daher|donc|quindi|portanto|tanto|jadi", "所以|因此|故|综上"
)
NOT = any_of(
    r"not|never|neither|nor|cannot|\w{2,6}n['’]t|except|unlike|than|instead of|eliminat\w{1,3}"
    r"|exclud\w{1,3}|reject\w{0,3}|rul\w{1,3} out|wrong|incorrect|(?<!at )least|nicht|no es|pas"
    r"|non|não|bukan|tidak|si|не|ليست?",
    "不是|不能?选|不应|而非|并非|排除",
)
SUPPOSING = any_of(
    r"if|whether|unless|suppos\w{1,3}|assum\w{1,3}|for example|such as|format|wenn|falls"
    r"|angenommen|ob|tempt\w{2,3}|(?:might|may) think|si|se|jika|kalau|ikiwa|если|إذا|لو",
    r"\be\.g\.|如果|假设|假如|若|是否|例如|もし|만약|यदि|अगर|যদি",
)
MAYBE = f"(?:{vocabulary.MAYBE}|{COULD_BE}|{any_of('another|can(?: also| well)? be', '可能')})"
ON_REFLECTION = any_of("actually|wait|no|rather|mean|reflection|correction", "不对|其实|更正")

IS_RIGHT = (
    r"(?:(?:is|are|would be|must be|seems)(?: also| clearly| therefore| indeed)?"
    r" (?:correct|right|(?:the|my) (?:(?:most |only )?\w+ )?(?:answer|option|choice)"
    r"|the (?:correct|right|best|closest))\b"
    r"|(?i:correct)[.!*) ]*$|ist (?:richtig|korrekt|die richtige)|(?:es|é) (?:la |a )?correc?t[ao]"
    r"|est (?:correct|la bonne)|è (?:la )?corrett|adalah jawaban|ni sahihi|सही|সঠিক|が正解|が正しい"
    r"|[이가] 정답|(?:是|为|说法|表述|叙述)?(?:正确|符合题意|当选)(?!.{0,3}不(?:符|选)))"
)
IS_WRONG = (
    r"(?:(?:is|are|was|would be|must be|seems)(?: also| clearly| actually| all| both)?"
    r" (?:wrong|incorrect|false|out|eliminated|ruled out|a mistake|not)\b"
    r"|(?:is|are|ca|wo|would|does)n['’]t\b|cannot\b|(?i:wrong|incorrect)\b(?! \w)"
    r"|ist (?:falsch|nicht)"
    r"|nicht\b|no es\b|n['’]est|non è|não é|(?:es|é|est) (?:incorre|fa[lu])|è (?:sbagli|errat)"
    r"|salah\b|bukan\b|невер|خاطئ|नहीं|गलत|নয়|ভুল|で[はも](?:ない|あり)|じゃな|は(?:誤|間違|不正解)"
    r"|[이가은는] (?:아[니닙닌]|틀|오답)"
    r"|[均都是]?(?:错|不正确|不对|不是|不符|不选|排除)"
    r"(?! ?[A-Z其]|误的|.{0,4}(?<!不)(?:符合题意|当选)))"
)
IS_POSSIBLE = (
    r"(?:is (?:also |equally |a )?(?:possib|plausible|likely)"
    r"|(?:could|might) be|也[可有对是正])"
)
# Japanese, Korean and Chinese ask and suppose with an ending.
IS_IN_DOUBT = r"(?:ですか|でしょうか|なら|だとす|かも|か[A-Z]|이?라면|인가|일까|입니까|吗|的话)"
NO_OPTION = any_of(
    r"none of (?:these|them|the (?:above|(?:given |listed )?(?:options|choices|answers)))"
    r"|no (?:correct|right|valid) (?:answer|option|choice)|is no answer|no option is"
    r"|not (?:among|one of|in) the (?:options|choices)|keine der|ninguna de|aucune de"
    r"|nessuna delle|nenhuma das|(?:scratch|forget|ignore) that|take that back"
    r"|I (?:don['’]t|do not) know",
    "以上[都均]不|[没无]有?正确(?:答案|选项)",
)
