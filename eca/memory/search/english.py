"""The English word lists that search uses. Text in other languages is matched word for word."""

_STOP_WORDS = """
    a about above after again against all also am an and any are aren as at be because been before being below between
    both but by can could couldn d did didn do does doesn doing don down during each few for from further had hadn has
    hasn have haven having he her here hers herself him himself his how i if in into is isn it its itself just ll m me
    more most my myself no nor not now of off on once only or other our ours ourselves out over own re s same she should
    so some such t than that the their theirs them themselves then there these they this those through to too under
    until up ve very was wasn we were weren what when where which while who whom whose why will with would you your
    yours yourself yourselves
"""

# Irregular forms that a stemmer cannot reduce, written as `base:form,form`.
_IRREGULAR = """
    become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought catch:caught
    child:children choose:chose,chosen come:came draw:drew,drawn drink:drank drive:drove,driven eat:ate,eaten
    fall:fell,fallen feel:felt find:found fly:flew,flown forget:forgot,forgotten get:got,gotten give:gave,given
    go:went,gone,goes grow:grew,grown hear:heard hide:hid,hidden hold:held keep:kept know:knew,known lead:led
    lose:lost make:made man:men mean:meant meet:met pay:paid person:people ride:rode,ridden run:ran say:said
    see:saw,seen sell:sold send:sent sing:sang,sung sit:sat sleep:slept speak:spoke,spoken spend:spent swim:swam
    take:took,taken teach:taught tell:told think:thought throw:threw,thrown wear:wore,worn win:won woman:women
    write:wrote,written
"""

STOP_WORDS = frozenset(_STOP_WORDS.split())
IRREGULAR = {
    form: base for base, _, forms in (entry.partition(":") for entry in _IRREGULAR.split()) for form in forms.split(",")
}
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
