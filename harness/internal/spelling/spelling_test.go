package spelling

import "testing"

func TestIsTypo(t *testing.T) {
	for _, row := range []struct {
		a, b string
		want bool
	}{
		{"pullPolicy", "PullPolicy", true},
		{"retryLimit", "retry_limit", true},
		{"log-level", "log_level", true},
		{"tolerations", "tolarations", true},
		{"groupAuthSecret", "groupsAuthSecret", true},
		{"affinity", "affiniyt", true},
		{"enabled", "eanbled", true},
		{"port", "sort", false},
		{"configMap", "configMaps", false},
		{"address4", "address6", false},
		{"httpPort", "httpsPort", false},
		{"enableSSL", "enableSSH", false},
		{"enableTLS", "enableMTLS", false},
		{"same", "same", false},
	} {
		if IsTypo(row.a, row.b) != row.want || IsTypo(row.b, row.a) != row.want {
			t.Errorf("%s and %s: want %t", row.a, row.b, row.want)
		}
	}
}
