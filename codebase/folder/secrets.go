package folder

import (
	"path"
	"slices"
	"strings"
)

// The names of secrets, in lower case. A star stands for any part of a name. Clients get these lists through tsgen.
var (
	// SecretFolders hold only secrets, at any depth.
	SecretFolders = strings.Fields(`.ssh .gnupg .aws .kube .azure .password-store`)
	// SecretFiles are names of files. One with a slash also names the file's folder.
	SecretFiles = strings.Fields(`
		.env .env.* .env-* .env_* *.env .envrc .dev.vars .dev.vars.*
		id_rsa* id_dsa* id_ecdsa* id_ed25519*
		*.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx *.keytab myai-relay-backup-*.zip
		*.tfvars *.tfvars.json *.tfstate *.tfstate.* .terraformrc credentials.tfrc.json
		.netrc _netrc .npmrc .pypirc .pgpass .my.cnf .htpasswd .git-credentials .vault-token .s3cfg .boto
		kubeconfig *.kubeconfig .dockercfg .docker/config.json .gem/credentials .cargo/credentials wp-config.php
		credentials.json credentials.yaml credentials.yml credentials.toml .credentials.*
		secret.json secret.yaml secret.yml secret.toml .secret.*
		secrets.json secrets.yaml secrets.yml secrets.toml .secrets.*
		client_secret*.json service-account*.json service_account*.json serviceaccountkey*.json
		application_default_credentials.json`)
	// PublicFiles are no secrets by their names, even if [SecretFiles] match them.
	PublicFiles = strings.Fields(`*.pub *.example *.sample *.template *.dist *-example *-sample *-template *-dist
		*_example *_sample *_template *.example.env *.sample.env *.template.env *.dist.env .secrets.baseline`)
	// BackupEndings are what people and editors add to the name of a copy, which counts as its original does.
	BackupEndings = strings.Fields(`~ .bak .backup .old .orig .save`)
)

// IsSecret reports whether a path with forward slashes names a secret. A folder's path ends with a slash.
// It ignores case, as many disks do.
func IsSecret(file string) bool {
	parts := strings.Split("/"+strings.ToLower(file), "/")
	folders, name := parts[:len(parts)-1], withoutBackupEndings(parts[len(parts)-1])
	matches := func(pattern string) bool {
		if parent, own, found := strings.Cut(pattern, "/"); found {
			return own == name && parent == folders[len(folders)-1]
		}
		matched, _ := path.Match(pattern, name) // Stars make no bad pattern.
		return matched
	}
	return slices.ContainsFunc(folders, func(folder string) bool { return slices.Contains(SecretFolders, folder) }) ||
		slices.ContainsFunc(SecretFiles, matches) && !slices.ContainsFunc(PublicFiles, matches)
}

func withoutBackupEndings(name string) string {
	for _, ending := range BackupEndings {
		if original, found := strings.CutSuffix(name, ending); found {
			return withoutBackupEndings(original)
		}
	}
	return name
}
