apiVersion: v2
name: pinscribe
description: Turns photos of specimen labels into reviewed Darwin Core records
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.28.0-0"
