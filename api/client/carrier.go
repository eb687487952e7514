package client

import "time"

// After a move every channel may have to be carried at once. The jobs that ask for that hold their lanes, and
// queue up for a few carriers. So no other look-up waits behind them, and only so many seeds are in memory.

const (
	maxCarriers  = 4
	jobsPerCarry = 128
)

// carriers is the inquiries that carry. The operator's mu guards it.
type carriers struct {
	working int
	queue   []*inquiry // those that have yet to begin
	carried []asker    // answered, and left for the next round: one that took them as they came might never end
}

// enlist puts an asker in the last inquiry of the queue, or in a new one.
func (c *carriers) enlist(a asker, wait time.Duration) *inquiry {
	if len(c.queue) == 0 || len(c.queue[len(c.queue)-1].askers) == jobsPerCarry {
		c.queue = append(c.queue, &inquiry{wait: wait, ended: make(chan struct{}), isCarry: true})
	}
	last := c.queue[len(c.queue)-1]
	last.askers = append(last.askers, a)
	return last
}

// hire returns how many more goroutines are to call runCarries.
func (c *carriers) hire() int {
	hired := min(len(c.queue), maxCarriers-c.working)
	c.working += hired
	return hired
}

func (o *Operator) runCarries() {
	defer locked(&o.mu)()
	for c := &o.carriers; len(c.queue) > 0; {
		q := c.queue[0]
		c.queue[0], c.queue = nil, c.queue[1:]
		o.mu.Unlock()
		o.run(q)
		o.mu.Lock()
	}
	o.carriers.working--
}

func (o *Operator) takeBackCarried() {
	o.endAsking(&inquiry{}, o.carriers.carried, func(*job) {})
	o.carriers.carried = nil
}

// callOffCarries hands back the jobs whose inquiries have yet to begin.
func (o *Operator) callOffCarries() {
	for _, q := range o.carriers.queue {
		o.endAsking(q, q.askers, (*job).forgetAsking)
		close(q.ended)
	}
	o.carriers.queue = nil
}
