"""The servers that Trimtab is compared with."""
