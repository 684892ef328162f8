package apiserver

import (
	"slices"
	"strings"
)

func securityChecks() checksByType {
	linuxOnly, windowsOnly := when(runsOn("windows"), forbidden), when(runsOn("linux"), forbidden)
	localhostOnly := when(isNot("type", "Localhost"), forbidden)
	unprivileged := is("allowPrivilegeEscalation", "false")
	return checksByType{
		"core.PodSpec": {
			self:                    {hostProcesses},
			"hostIPC":               {optional(linuxOnly)},
			"hostPID":               {optional(linuxOnly)},
			"hostUsers":             {linuxOnly},
			"shareProcessNamespace": {linuxOnly},
		},
		"core.PodSecurityContext": {
			"appArmorProfile":          {linuxOnly},
			"fsGroup":                  {userID, linuxOnly},
			"fsGroupChangePolicy":      {linuxOnly},
			"runAsGroup":               {userID, linuxOnly},
			"runAsUser":                {userID, linuxOnly},
			"seLinuxChangePolicy":      {before(37, oneOf("Recursive")), oneOf("Recursive", "MountOption"), linuxOnly},
			"seLinuxOptions":           {linuxOnly},
			"seccompProfile":           {linuxOnly},
			"supplementalGroups":       {linuxOnly},
			"supplementalGroups[]":     {userID},
			"supplementalGroupsPolicy": {linuxOnly},
			"sysctls":                  {unique("name"), optional(linuxOnly)},
			"windowsOptions":           {windowsOnly},
		},
		"core.SecurityContext": {
			"allowPrivilegeEscalation": {linuxOnly},
			"appArmorProfile":          {linuxOnly},
			"capabilities":             {linuxOnly},
			"capabilities.add[]":       {when(unprivileged, notSystemAdmin)},
			"privileged":               {linuxOnly, when(unprivileged, optional(forbidden))},
			"procMount":                {linuxOnly, when(sharesUsers, oneOf("Default"))},
			"readOnlyRootFilesystem":   {linuxOnly},
			"runAsGroup":               {userID, linuxOnly},
			"runAsUser":                {userID, linuxOnly},
			"seLinuxOptions":           {linuxOnly},
			"seccompProfile":           {linuxOnly},
			"windowsOptions":           {windowsOnly},
		},
		"core.SeccompProfile":  {"type": {required}, "localhostProfile": {localhostOnly, when(is("type", "Localhost"), present), innerPath}},
		"core.AppArmorProfile": {"type": {required}, "localhostProfile": {localhostOnly, when(is("type", "Localhost"), required), trimmed, maxLength(4095)}},
		"core.Sysctl":          {"name": {required, maxLength(253), sysctlName, since(29, ownNamespace)}},
		"core.WindowsSecurityContextOptions": {
			"gmsaCredentialSpec":     {notEmpty, maxLength(64 << 10)},
			"gmsaCredentialSpecName": {dnsName},
			"runAsUserName":          {windowsUser},
		},
	}
}

func runsOn(system string) condition {
	return given("the pod's os is "+system, func(n *node) bool { return enclosingPod(n).at("os.name").is(system) })
}

var (
	sharesUsers = given("hostUsers is not false", func(n *node) bool { return !hasOwnUsers.holds(n) })
	sysctlName  = stringFormat("a name such as net.core.somaxconn", "", matches(`^[a-z0-9]([-\w]*[a-z0-9])?([./][a-z0-9]([-_a-z0-9]*[a-z0-9])?)*$`))
	windowsUser = stringFormat(`USER or DOMAIN\USER`, "", matches(`^([^\\/:*?"<>|[:cntrl:]]{1,255}\\)?[^"/\\:;|=,+*?<>@\[\][:cntrl:]]{1,104}$`))
)

func notSystemAdmin(n *node) {
	if n.is("CAP_SYS_ADMIN") {
		n.refuse("may not be added")
	}
}

func ownNamespace(n *node) {
	name := strings.ReplaceAll(n.text(), "/", ".")
	for _, shared := range []struct {
		field    string
		prefixes []string
	}{
		{"hostNetwork", []string{"net."}},
		{"hostIPC", []string{"kernel.shm", "kernel.msg", "kernel.sem", "fs.mqueue."}},
	} {
		if enclosingPod(n).key(shared.field).isTrue() && slices.ContainsFunc(shared.prefixes, func(p string) bool { return strings.HasPrefix(name, p) }) {
			n.refuse("may not be set when %s is true", shared.field)
		}
	}
}

// hostProcesses wants all of a Windows pod's containers on the host, or none.
func hostProcesses(pod *node) {
	const field = "securityContext.windowsOptions.hostProcess"
	settings := append(pod.all(field), pod.all("containers[]."+field, "initContainers[]."+field)...)
	first := slices.IndexFunc(settings, (*node).isTrue)
	switch {
	case first < 0 || pod.minor < 22:
	case slices.ContainsFunc(settings, func(n *node) bool { return !n.isTrue() }),
		!pod.at(field).isSet() && len(settings) < len(containersOf(pod)):
		settings[first].fail("must be the same for the pod and all of its containers")
	case !pod.key("hostNetwork").isTrue():
		settings[first].fail("needs hostNetwork")
	}
}
