package explore

import (
	"context"
	"strings"
)

// broadTrials are the root, and the few trials that together reach the most.
func (s *search) broadTrials() []Trial {
	const most = 4
	trials := []Trial{s.root.Model.Trial}
	for _, t := range s.covering() {
		if _, isOld := t.Model.setting(KubeVersion); !isOld && t.Model.key() != trials[0].key() && len(trials) <= most {
			trials = append(trials, t.Model.Trial)
		}
	}
	return trials
}

// longestReleaseName is as long as Helm allows.
var longestReleaseName = "long-" + strings.Repeat("name", 12)

// vary changes what is no value, in the broad trials.
func (s *search) vary(ctx context.Context) {
	broad := s.broadTrials()
	variations := []Setting{
		inputSetting(Namespace, "apps"),
		inputSetting(ReleaseName, longestReleaseName),
		inputSetting(Upgrade, "true"),
		inputSetting(KubeVersion, s.versions.judged[0].String()+".1-gke.100"),
	}
	for _, version := range s.versions.judged[1:] {
		variations = append(variations, inputSetting(KubeVersion, version.String()))
	}
	var varied []solution
	for _, t := range broad {
		for _, variation := range variations {
			// A name that the values give would hide the release's.
			hides := func(own Setting) bool { return variation.Input == ReleaseName && isNameOverride(own) }
			varied = append(varied, solution{Model: s.modelOf(t.without(hides).with(variation))})
		}
	}
	s.examine(ctx, varied, false)
	s.noteOldestVersion(ctx, broad)
}

func isNameOverride(s Setting) bool {
	return strings.HasSuffix(strings.ToLower(s.Path.Last().Key), "nameoverride")
}
