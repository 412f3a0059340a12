package localsidecar

import (
	"context"
	"net/http"
	"os"
	"os/exec"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// installCRD leaves alone a CRD that someone else manages, or that this user may not write.
// If the sidecar cannot work with it, it says so.
func installCRD(ctx context.Context, config *rest.Config) error {
	command := exec.CommandContext(ctx, "kubectl-reconcile", "crds")
	command.Stderr = os.Stderr
	manifest, err := command.Output()
	if err != nil {
		return withInstallHint(err)
	}
	crd := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(manifest, crd); err != nil {
		return err
	}
	c, err := client.New(config, client.Options{})
	if err != nil {
		return err
	}
	err = c.Patch(ctx, crd, client.RawPatch(types.ApplyPatchType, manifest), client.FieldOwner("localsidecar"))
	if apierrors.IsConflict(err) || apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

func writeKubeconfig(config *rest.Config, path string) error {
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return err
	}
	cluster := &api.Cluster{
		Server: server.String(), TLSServerName: config.ServerName, InsecureSkipTLSVerify: config.Insecure,
		CertificateAuthority: config.CAFile, CertificateAuthorityData: config.CAData,
	}
	if config.Proxy != nil {
		proxy, err := config.Proxy(&http.Request{URL: server})
		if err != nil {
			return err
		} else if proxy != nil {
			cluster.ProxyURL = proxy.String()
		}
	}
	user := &api.AuthInfo{
		ClientCertificate: config.CertFile, ClientCertificateData: config.CertData,
		ClientKey: config.KeyFile, ClientKeyData: config.KeyData,
		Token: config.BearerToken, TokenFile: config.BearerTokenFile,
		Username: config.Username, Password: config.Password,
		Exec: config.ExecProvider, AuthProvider: config.AuthProvider,
		Impersonate: config.Impersonate.UserName, ImpersonateUID: config.Impersonate.UID,
		ImpersonateGroups: config.Impersonate.Groups, ImpersonateUserExtra: config.Impersonate.Extra,
	}
	return clientcmd.WriteToFile(api.Config{
		Clusters:       map[string]*api.Cluster{"local": cluster},
		AuthInfos:      map[string]*api.AuthInfo{"local": user},
		Contexts:       map[string]*api.Context{"local": {Cluster: "local", AuthInfo: "local"}},
		CurrentContext: "local",
	}, path)
}
