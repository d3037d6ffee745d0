"""Weekly wages for hourly staff."""
