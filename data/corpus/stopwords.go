package corpus

import (
	"strings"
)

// EnglishStopWords returns English function words: articles, pronouns, prepositions, conjunctions,
// auxiliary and light verbs, small numerals and the commonest adverbs. It has no word that names a thing.
func EnglishStopWords() []string {
	return strings.Fields(`a an the this that these those each every either neither some any no none all both few many much
		more most less least other others another such same own several enough
		i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she her hers herself
		it its itself they them their theirs themselves who whom whose which what whoever whatever whichever
		anyone anything someone something everyone everything nobody nothing
		about above across after against along among around as at before behind below beneath beside besides between beyond by
		despite down during except for from in inside into near of off on onto out outside over per since than through
		throughout to toward towards under until up upon via with within without
		and but or nor so yet because although though while whereas if unless whether when whenever where wherever why how
		am is are was were be been being have has had having do does did doing done
		can cannot could may might must shall should will would ought
		not only just very too also again already always never ever often sometimes still even almost rather quite perhaps
		here there now then once thus hence therefore however otherwise else etc
		i'm i've i'll i'd we're we've we'll we'd you're you've you'll you'd he's he'll he'd she's she'll she'd it's it'll
		they're they've they'll they'd that's there's here's what's who's let's isn't aren't wasn't weren't hasn't haven't
		hadn't doesn't don't didn't can't couldn't won't wouldn't shouldn't mustn't s t
		one two three four five six seven eight nine ten first second third last next
		get gets got go goes went gone make makes made take takes took put see seen say says said back well`)
}
