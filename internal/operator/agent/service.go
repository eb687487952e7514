package agent

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/api/client/outbox"
	"github.com/seedlog/seedlog/internal/platform/pause"
)

// followInterval is how often an agent whose log is frozen looks for a successor in its policy.
const followInterval = 250 * time.Millisecond

// Wiring is what a Service needs in order to move.
type Wiring struct {
	// Open opens the outbox for a log.
	Open func(*client.Client) (*outbox.Outbox, error)
	// Newest returns a client of the log that the operator's policy now lists first.
	Newest func() (*client.Client, error)
	// OnFrozen hears that the log is frozen, and that the policy has no successor yet.
	OnFrozen func(context.Context)
}

// Service is an agent that outlives its log. When that is frozen and the policy lists a newer one, it
// opens the same outbox for that, and its callers notice only a short wait.
type Service struct {
	wiring Wiring

	mu     sync.RWMutex // each call holds it for reading, so that none is under way during a move
	config Config
	routes http.Handler
}

// Open opens the outbox for a log, in place of the config's.
func Open(config Config, log *client.Client, wiring Wiring) (*Service, error) {
	config.metrics = newMetrics()
	s := &Service{wiring: wiring, config: config}
	return s, s.open(log)
}

func (s *Service) open(log *client.Client) (err error) {
	s.config.Outbox, err = s.wiring.Open(log)
	if err != nil {
		return err
	}
	routes, err := New(s.config)
	if err != nil {
		return errors.Join(err, s.close())
	}
	s.routes = routes
	return nil
}

func (s *Service) close() error {
	box := s.config.Outbox
	if box == nil {
		return nil
	}
	s.config.Outbox = nil
	return box.Close()
}

// Close closes the outbox. Follow must have returned.
func (s *Service) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.close()
}

func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.RLock()
	routes := s.routes
	if r.Method == http.MethodPost && r.URL.Path != channelRoute {
		defer s.mu.RUnlock()
	} else { // a slow look-up or reader of receipts must not hold up a move
		s.mu.RUnlock()
	}
	routes.ServeHTTP(w, r)
}

// Pending returns how many calls are not yet logged. It is for before Follow.
func (s *Service) Pending() int { return s.config.Outbox.Status().Pending }

// Follow moves the agent whenever that is due, until the context ends. After an error the outbox is closed, and whole.
func (s *Service) Follow(ctx context.Context) error {
	for isTold := false; pause.For(ctx, followInterval); {
		box := s.config.Outbox
		frozen, isFrozen := box.FrozenLog()
		if !isFrozen {
			continue
		}
		newest, err := s.wiring.Newest()
		if err == nil && newest.Origin() != frozen && isListed(newest.Policy(), frozen) {
			if err := s.move(newest); err != nil {
				return err
			}
			s.config.Logger.Info("the agent has moved to the successor", "from", frozen, "to", newest.Origin())
			isTold = false
		} else if !isTold {
			s.wiring.OnFrozen(ctx)
			isTold = true
		}
	}
	return nil
}

func isListed(policy *client.Policy, origin string) bool {
	return slices.ContainsFunc(policy.Logs, func(log client.TrustedLog) bool { return log.Key.Name == origin })
}

func (s *Service) move(to *client.Client) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.close(); err != nil {
		return err
	}
	return s.open(to)
}
