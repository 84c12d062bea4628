package recommend

import "slices"

const (
	// toll is the share that a step has to gain. Less is within what another split or a later week would change,
	// and staying with the middling setting keeps the choice steady.
	toll = 0.0075
	// costlyRank is the least at which a trial takes too long for the other settings to be turned there.
	costlyRank = 256
)

// search looks for the best position of a space, with few trials at high ranks.
type search struct {
	*space
	measure func(position) (Score, error)
	scores  map[position]Score
	tried   []position      // in order
	walked  map[[2]int]bool // dimensions, by the step of the rank
	lost    map[int]bool    // steps of costly ranks that a lower one has beaten, which get no second trial
	err     error           // after which every trial scores nothing
}

func newSearch(space *space, measure func(position) (Score, error)) *search {
	return &search{space: space, measure: measure, scores: map[position]Score{}, walked: map[[2]int]bool{}, lost: map[int]bool{}}
}

func (s *search) run() (position, error) {
	best := s.find()
	if s.err != nil { // the best so far
		best = s.start
		for _, p := range s.tried {
			best = s.better(best, p)
		}
	}
	return best, s.err
}

func (s *search) find() position {
	if len(s.ranks) < 2 {
		return s.climb(s.start)
	}
	// The two cheapest models are a direct term alone, and a few units alone.
	const farBehind = 0.8
	direct, units := s.start, s.start
	direct[byRank], units[byNeighbors] = 0, 0
	if units != s.start && s.merit(units) < farBehind*s.merit(direct) {
		return s.growBeside(direct)
	}
	// The column power says which columns the units are spent on, so it waits for the rank.
	p := s.scanRanks(s.sweep(s.start, byColumnPower))
	if s.ranks[p[byRank]] < costlyRank {
		return s.climb(p)
	}
	// The settings are turned at a cheaper rank. Beside a direct term, the others hardly depend on it.
	turned := p
	turned[byRank], _ = slices.BinarySearch(s.ranks, costlyRank/2)
	if s.settings(p).Neighbors > 0 {
		turned = s.walk(turned, byColumnPower)
	} else {
		turned = s.sweep(s.walk(turned, byColumnPower), byRank)
		turned = s.walk(s.walk(turned, byRowPower), byColumnPower)
	}
	turned[byRank] = p[byRank]
	return s.better(p, turned)
}

// growBeside is for a direct term that does most of the work. The settings are turned there, with few neighbours, where trials are
// quickest. Then come more neighbours, and more units for as long as those gain.
func (s *search) growBeside(alone position) position {
	p := alone
	p[byNeighbors] = max(0, p[byNeighbors]-1)
	for dimension := range byRank {
		if dimension != byNeighbors {
			p = s.walk(p, dimension)
		}
	}
	p[byNeighbors] = alone[byNeighbors]
	p = s.better(alone, p)
	p = s.walk(p, byNeighbors)
	best, last := p, p
	for _, rank := range []int{costlyRank / 2, mostRank} { // a few units add nothing to such a term
		next := p
		next[byRank], _ = slices.BinarySearch(s.ranks, rank)
		next[byRank] = min(next[byRank], len(s.ranks)-1)
		if s.merit(next) <= s.merit(last) {
			break
		}
		best, last = s.better(best, next), next
	}
	return best
}

// climb goes over all dimensions, and again while any has moved.
func (s *search) climb(p position) position {
	const mostSweeps = 3
	for range mostSweeps {
		before := p
		p = s.sweep(p, dimensions)
		if p == before || s.settings(p).Rank >= costlyRank {
			break
		}
	}
	return p
}

// merit tries a position, unless that has been done.
func (s *search) merit(p position) float64 {
	if _, tried := s.scores[p]; !tried && s.err == nil {
		var score Score
		if score, s.err = s.measure(p); s.err == nil {
			s.scores[p], s.tried = score, append(s.tried, p)
		}
	}
	return s.scores[p].merit()
}

func (s *search) gains(from, to position) bool { return s.merit(from)*(1+toll) < s.merit(to) }

// sweep walks along each dimension before that one.
func (s *search) sweep(p position, end int) position {
	s.merit(p)
	for dimension := range end {
		// Once at each rank is enough, but for the penalty, which answers to all the others.
		if walk := [2]int{dimension, p[byRank]}; !s.walked[walk] || dimension == byPenalty {
			s.walked[walk] = true
			p = s.walk(p, dimension)
		}
	}
	return p
}

// walk goes up a dimension while the merit rises, or else down. It stays unless the whole way pays the toll.
func (s *search) walk(from position, dimension int) position {
	const rise = 1 + toll/4
	p := from
	for _, direction := range []int{1, -1} {
		for next := p; ; p = next {
			next[dimension] += direction
			inside := next[dimension] >= 0 && next[dimension] < len(s.steps[dimension])
			if !inside || s.lost[next[byRank]] || s.merit(p)*rise >= s.merit(next) {
				break
			}
		}
		if p != from {
			break
		}
	}
	return s.better(from, p)
}

// scanRanks takes long strides, since near ranks differ little.
func (s *search) scanRanks(from position) position {
	const stride = 2
	best := from
	for p := from; p[byRank] < len(s.ranks)-1; {
		before := p
		p[byRank] = min(p[byRank]+stride, len(s.ranks)-1)
		best = s.better(best, p)
		s.lost[p[byRank]] = best != p && s.ranks[p[byRank]] >= costlyRank && s.ranks[best[byRank]] < costlyRank
		if !s.gains(before, p) {
			break
		}
	}
	// Where only a few units do best, the low ranks are cheap to try.
	if alone := from; s.settings(from).Neighbors > 0 {
		alone[byRank] = 0
		return s.better(best, alone)
	}
	for p := from; s.ranks[best[byRank]] < costlyRank/2 && p[byRank] > 0; {
		p[byRank] = max(0, p[byRank]-stride)
		best = s.better(best, p)
	}
	return best
}

func (s *search) better(held, other position) position {
	if s.gains(held, other) {
		return other
	}
	return held
}
