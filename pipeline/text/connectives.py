"""Connectives that tie the start of a clause to the text before it, as patterns for both `re` and polars."""

#: Removing one of these does not change what the clause states.
ADDITIVE_CONNECTIVE = "(?:与此)?同时|此外|另外|随后|对此|为此|因此|最终"
CONTRASTIVE_CONNECTIVE = "但是?|可是|不过|然而"
_COLLOQUIAL_CONNECTIVE = "而且|然后|后来|结果|于是|因为|所以说?|其实|本来|反正|毕竟|甚至|现在|目前"
ANY_CONNECTIVE = f"{ADDITIVE_CONNECTIVE}|{CONTRASTIVE_CONNECTIVE}|{_COLLOQUIAL_CONNECTIVE}"
