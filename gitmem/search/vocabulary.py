"""What is known in advance about how developers write, for stores too small to have statistics of their own."""

from gitmem.index.tokens import tokens

# Words that any request may hold, and that say little about its subject.
FILLER = frozenset(
    tokens("""add ahead always another anything back better carry change check code continue create done else every
    everything explain file find fine first fix forget function get give go good great hello help here hi instead keep
    know last let like line list look make many may method move much must need never new next nice now off ok okay old
    one open out proceed put read really remember remove right run say second see set show something still stop sure
    take tell thank thing think try two up update use variable wait want way well work write wrong yeah yep yes""")
)

# Words that turn up all over any project, so that sharing one of them is little evidence.
COMMON = frozenset(
    tokens("""app bug call class data error field folder issue item message module name note number page project
    request result server service string test text time type user value""")
)
