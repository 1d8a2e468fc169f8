package agent

import (
	"slices"

	"rein/internal/provider"
	"rein/internal/provider/gateway"
)

// connect has the gateway reach the vendor as the program alone would: by the same way, and with the same headers.
func (v Vendor) connect(to *gateway.Vendor, config provider.Config) (err error) {
	if to.Headers, err = config.Headers(v.Headers); err != nil {
		return err
	}
	to.Client = config.Client()
	var token, origin string
	switch mechanism, _ := config.Setting("GEMINI_API_KEY_AUTH_MECHANISM"); {
	case slices.Contains(v.Keys, bearerKey):
		token, origin = config.Setting(bearerKey)
	case v.Header == Google.Header && mechanism == "bearer":
		token = to.Key
	}
	if err := provider.CheckKey(token, origin); err != nil {
		return err
	}
	if token != "" && to.Headers.Get("Authorization") == "" {
		to.Headers.Set("Authorization", "Bearer "+token)
	}
	return nil
}

// onNetwork gives a program the proxy and the certificates that are only in rein's settings. It gets the user's
// headers and own certificate only where no gateway sends them, since they are credentials.
func (a Access) onNetwork(env Env, config provider.Config, headers string) Env {
	for _, name := range slices.Concat(provider.ProxyVariables, provider.CertificateVariables) {
		env = env.Inherit(config, name)
	}
	if a.Vendor != nil {
		return env.Without(provider.AnthropicHeaders, provider.OpenAIHeaders, provider.GeminiHeaders,
			provider.ClientCertificate, provider.ClientKey)
	}
	return env.Inherit(config, headers).Inherit(config, provider.ClientKey+"_PASSPHRASE")
}

// certificateFiles are named like files of keys, which the sandbox would hide.
func certificateFiles(env Env) (files []string) {
	for _, name := range provider.CertificateVariables {
		if path := env.Get(name); path != "" {
			files = append(files, path)
		}
	}
	return files
}
