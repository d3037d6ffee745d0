package main

import (
	"errors"
	"fmt"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
)

const (
	policyCreateAccount = 0x10
	policyLookupNames   = 0x800
	logonAsService      = 5
)

var advapi32 = windows.NewLazySystemDLL("advapi32.dll")

// grantServiceLogon gives an account the right to log on as a service, which even an administrator lacks at first.
func grantServiceLogon(accountSID string) error {
	sid, err := windows.StringToSid(accountSID)
	if err != nil {
		return err
	}
	right, err := windows.NewNTUnicodeString("SeServiceLogonRight")
	if err != nil {
		return err
	}
	var policy windows.Handle
	status, _, _ := advapi32.NewProc("LsaOpenPolicy").Call(0, uintptr(unsafe.Pointer(new(windows.OBJECT_ATTRIBUTES))),
		policyCreateAccount|policyLookupNames, uintptr(unsafe.Pointer(&policy)))
	if uint32(status) != 0 {
		return windows.NTStatus(status).Errno()
	}
	defer func() { _, _, _ = advapi32.NewProc("LsaClose").Call(uintptr(policy)) }()
	status, _, _ = advapi32.NewProc("LsaAddAccountRights").Call(uintptr(policy), uintptr(unsafe.Pointer(sid)),
		uintptr(unsafe.Pointer(right)), 1)
	if uint32(status) != 0 {
		return windows.NTStatus(status).Errno()
	}
	return nil
}

// checkServiceLogon logs on as the service will, so that a wrong password replaces no service that works.
func checkServiceLogon(account, password string) error {
	domain, name, _ := strings.Cut(account, `\`)
	secret, err := windows.UTF16PtrFromString(password)
	if err != nil {
		return err
	}
	var token windows.Token
	ok, _, err := advapi32.NewProc("LogonUserW").Call(uintptr(unsafe.Pointer(windows.StringToUTF16Ptr(name))),
		uintptr(unsafe.Pointer(windows.StringToUTF16Ptr(domain))), uintptr(unsafe.Pointer(secret)),
		logonAsService, 0, uintptr(unsafe.Pointer(&token)))
	switch {
	case uint32(ok) != 0:
		_ = token.Close()
		return nil
	case errors.Is(err, windows.ERROR_LOGON_FAILURE):
		return errors.New("that is not the account's password: a PIN will not do, and a Microsoft account needs its own password")
	case password == "":
		return errors.New("an account without a password cannot run a service: give the account a password first")
	default:
		return fmt.Errorf("%s cannot log on as a service: %w", account, err)
	}
}
