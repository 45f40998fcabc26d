"""amoCRM and Kommo: the Chats API, and Salesbot."""
