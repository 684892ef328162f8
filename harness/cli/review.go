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
	proposals, answers := report.Proposals(r, in.text), make(chan string)
	// Reading does not end with the context, so it must not hold up Ctrl-C.
	go func() {
		defer close(answers)
		for lines := bufio.NewScanner(in.InOrStdin()); lines.Scan(); {
			answers <- strings.ToLower(strings.TrimSpace(lines.Text()))
		}
	}()
	var accepted []string
	refused, answer := map[string]bool{}, ""
	for i, proposal := range proposals {
		if answer != "a" && answer != "q" {
			in.PrintErr(proposal.Text)
			var err error
			if answer, err = in.ask(fmt.Sprintf("Accept %d of %d? [y]es, [n]o, [a]ll the rest, [q]uit: ", i+1, len(proposals)), answers); err != nil {
				return nil, err
			}
		}
		for _, file := range proposal.Files {
			accepted, refused[file] = append(accepted, file), refused[file] || answer == "n" || answer == "q"
		}
	}
	return slices.DeleteFunc(accepted, func(file string) bool { return refused[file] }), nil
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
