package rules

import (
	"regexp"
	"slices"
	"strings"
)

// A word is part of a command, without its quotes, and with the offset of its start in the text.
type word struct {
	text   string
	offset int
}

// A kubectlCommand is one call of kubectl in a text for people.
type kubectlCommand struct {
	text, verb string
	// kind is as Kubernetes spells it, and "" for one that is not known here.
	kind                      string
	name, selector, namespace word
	// rest holds the arguments after the name, and output the value of -o.
	rest   []word
	output word
	// anywhere is set by --all-namespaces.
	anywhere bool
}

var (
	// A command ends with its line, unless that ends in a backslash, or at anything that a shell would stop at.
	kubectlCall   = regexp.MustCompile(`\bkubectl(?:[ \t]+(?:\\\r?\n[ \t]*)?(?:"[^"\n]*"|'[^'\n]*'|\$\([^()\n]*\)|[^\s"'|;&()<>` + "`" + `\\]|\\[^\r\n])+)+`)
	shellWord     = regexp.MustCompile(`(?:"[^"\n]*"|'[^'\n]*'|\$\([^()\n]*\)|[^\s"'\\]|\\[^\r\n])+`)
	withoutQuotes = strings.NewReplacer(`"`, "", "'", "")
	// flagsWithValue are those of kubectl whose value may be the next word.
	flagsWithValue = strings.Fields(`-n --namespace -l --selector -o --output -c --container --template --context --address --for --timeout --tail --since
		--field-selector --sort-by --replicas --type -p --patch --kubeconfig`)
)

// kindsByWord holds the names that kubectl accepts for a kind, beside its own and the plural of that.
var kindsByWord = map[string][]string{
	"Pod": {"po"}, "Service": {"svc"}, "Deployment": {"deploy"}, "StatefulSet": {"sts"}, "DaemonSet": {"ds"}, "Job": nil, "CronJob": {"cj"},
	"Secret": nil, "ConfigMap": {"cm"}, "Ingress": {"ing", "ingresses"}, "ServiceAccount": {"sa"}, "PersistentVolumeClaim": {"pvc"},
}

func kindNamed(name string) string {
	name = strings.ToLower(name)
	for kind, others := range kindsByWord {
		if lower := strings.ToLower(kind); name == lower || name == lower+"s" || slices.Contains(others, name) {
			return kind
		}
	}
	return ""
}

func kubectlCommands(text string) (commands []kubectlCommand) {
	for _, call := range kubectlCall.FindAllStringIndex(text, -1) {
		var words []word
		for _, match := range shellWord.FindAllStringIndex(text[call[0]:call[1]], -1)[1:] {
			written := text[call[0]+match[0] : call[0]+match[1]]
			if written == "--" || strings.HasPrefix(written, "#") {
				break
			}
			bare := strings.TrimRight(withoutQuotes.Replace(written), ".,")
			words = append(words, word{bare, call[0] + match[0]})
			if strings.HasSuffix(written, ".") || strings.HasSuffix(written, ",") { // a sentence goes on after the command
				break
			}
		}
		command := parseKubectl(words)
		command.text = text[call[0]:call[1]]
		commands = append(commands, command)
	}
	return commands
}

func parseKubectl(words []word) (c kubectlCommand) {
	var arguments []word
	for i := 0; i < len(words); i++ {
		if !strings.HasPrefix(words[i].text, "-") {
			arguments = append(arguments, words[i])
			continue
		}
		flag, text, isJoined := strings.Cut(words[i].text, "=")
		if short := words[i].text[:min(2, len(words[i].text))]; len(flag) > len(short) && slices.Contains(flagsWithValue, short) {
			flag, text, isJoined = short, words[i].text[len(short):], true
		}
		value := word{text, words[i].offset}
		if !isJoined && slices.Contains(flagsWithValue, flag) && i+1 < len(words) {
			i++
			value = words[i]
		}
		switch flag {
		case "-n", "--namespace":
			c.namespace = value
		case "-l", "--selector":
			c.selector = value
		case "-o", "--output", "--template":
			c.output = value
		case "-A", "--all-namespaces":
			c.anywhere = true
		}
	}
	c.readArguments(arguments)
	return c
}

// readArguments takes the verb and then KIND NAME, KIND/NAME or, for a verb that works on pods, NAME.
func (c *kubectlCommand) readArguments(arguments []word) {
	next := func() (first word) {
		if len(arguments) > 0 {
			first, arguments = arguments[0], arguments[1:]
		}
		return first
	}
	if c.verb = next().text; c.verb == "rollout" {
		next()
	}
	first := next()
	switch kind, name, hasSlash := strings.Cut(first.text, "/"); {
	case hasSlash:
		c.kind, c.name = kindNamed(kind), word{name, first.offset}
	case slices.Contains([]string{"port-forward", "logs", "exec", "attach"}, c.verb):
		c.kind, c.name = "Pod", first
	default:
		c.kind, c.name = kindNamed(kind), next()
	}
	c.rest = arguments
}
