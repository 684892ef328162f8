package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/source"

	"github.com/spf13/cobra"
)

// connectionFlags are Helm's flags that replace a part of the kubeconfig, and the variables that hand them over.
var connectionFlags = []struct{ flag, variable, unset string }{
	{"kube-apiserver", "HELM_KUBEAPISERVER", ""},
	{"kube-token", "HELM_KUBETOKEN", ""},
	{"kube-as-user", "HELM_KUBEASUSER", ""},
	{"kube-as-group", "HELM_KUBEASGROUPS", ""},
	{"kube-ca-file", "HELM_KUBECAFILE", ""},
	{"kube-tls-server-name", "HELM_KUBETLS_SERVER_NAME", ""},
	{"kube-insecure-skip-tls-verify", "HELM_KUBEINSECURE_SKIP_TLS_VERIFY", "false"},
}

// takeHelmFlags applies or refuses the global flags that Helm keeps from a plugin's arguments. They arrive
// in variables, which the user's shell may have set as well, so one that bears on nothing is no error.
func takeHelmFlags(command *cobra.Command) error {
	if os.Getenv("HELM_PLUGIN_NAME") != "chartrig" {
		return nil
	}
	// Helm always names a namespace, and a suite names its own.
	if namespace := os.Getenv("HELM_NAMESPACE"); namespace != "default" && command.Name() != "unittest" {
		if err := supplyFlag(command, "namespace", namespace); err != nil {
			return err
		}
	}
	if os.Getenv("HELM_DEBUG") == "true" {
		if err := supplyFlag(command, "verbose", "true"); err != nil {
			return err
		}
	}
	kubeContext := os.Getenv("HELM_KUBECONTEXT")
	server := command.Flags().Lookup("server")
	if server == nil || !server.Changed {
		if server != nil && !server.Hidden && kubeContext != "" {
			command.PrintErrln("warning: no cluster is asked, since Helm's --kube-context needs --server")
		}
		return nil
	}
	for _, c := range connectionFlags {
		if value := os.Getenv(c.variable); value != "" && value != c.unset {
			return fmt.Errorf("--server cannot be combined with Helm's --%s or $%s; put that setting in the kubeconfig file", c.flag, c.variable)
		}
	}
	isServer := func(path string) bool { return source.SameFile(path, server.Value.String()) }
	if files := filepath.SplitList(os.Getenv("KUBECONFIG")); len(files) > 0 && !slices.ContainsFunc(files, isServer) {
		command.PrintErrf("warning: the dry run uses %s, which --server names, and not Helm's --kubeconfig or $KUBECONFIG\n", server.Value)
	}
	return supplyFlag(command, "kube-context", kubeContext)
}

// supplyFlag sets a flag that the command has and was not given. A suggested command then repeats it too.
func supplyFlag(command *cobra.Command, name, value string) error {
	if flag := command.Flags().Lookup(name); flag == nil || flag.Changed || value == "" {
		return nil
	}
	return command.Flags().Set(name, value)
}
