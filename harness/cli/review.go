package cli

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/report"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// choose asks about each distinct change, and returns the files in which every change was accepted.
func (in *invocation) choose(r *result.Result) ([]string, error) {
	proposals, questions := report.Proposals(r, in.text), in.newQuestions()
	var accepted []string
	refused := map[string]bool{}
	for i, proposal := range proposals {
		isAccepted, err := questions.accepts(proposal.Text, fmt.Sprintf("Accept %d of %d?", i+1, len(proposals)))
		if err != nil {
			return nil, err
		}
		for _, file := range proposal.Files {
			accepted, refused[file] = append(accepted, file), refused[file] || !isAccepted
		}
	}
	return slices.DeleteFunc(accepted, func(file string) bool { return refused[file] }), nil
}

// questions are those of one review.
type questions struct {
	*invocation
	answers chan string
	// last is the first letter of the latest answer.
	last string
}

func (in *invocation) newQuestions() *questions {
	q := &questions{invocation: in, answers: make(chan string)}
	// Reading does not end with the context, so it must not hold up Ctrl-C.
	go func() {
		defer close(q.answers)
		for lines := bufio.NewScanner(in.InOrStdin()); lines.Scan(); {
			q.answers <- strings.ToLower(strings.TrimSpace(lines.Text()))
		}
	}()
	return q
}

// accepts shows a change and asks about it, unless an earlier answer was for all the rest.
func (q *questions) accepts(change, question string) (isAccepted bool, err error) {
	if q.last != "a" && q.last != "q" {
		q.PrintErr(change)
		q.last, err = q.ask(question+" [y]es, [n]o, [a]ll the rest, [q]uit: ", q.answers)
	}
	return q.last == "y" || q.last == "a", err
}

// ask returns the first letter of an answer. The end of the input is "q".
func (in *invocation) ask(question string, answers <-chan string) (string, error) {
	defer in.PrintErrln()
	for {
		in.PrintErr(question)
		select {
		case <-in.Context().Done():
			return "", in.Context().Err()
		case answer, open := <-answers:
			if !open {
				return "q", nil
			}
			if slices.Contains(strings.Fields("y yes n no a all q quit"), answer) {
				return answer[:1], nil
			}
		}
	}
}
